"""What the pages share: navigation, the state in the URL, widgets, jobs and the plot."""
