"""What each lesson shows, and what it says about the numbers."""
