"""The parts of particular pages. What all pages share is one folder up."""
