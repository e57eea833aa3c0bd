"""What a gain has to be measured against."""
