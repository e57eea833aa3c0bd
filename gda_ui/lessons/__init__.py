"""The guided lessons. A module gives its `LESSON`, and `page.py` lays it out."""
