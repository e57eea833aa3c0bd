"""The Mixture page, and the map and the mixture that other pages show too."""
