"""Each figure is described once, as plain data, and drawn by Plotly or by Matplotlib."""
