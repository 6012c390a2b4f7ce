"""Text, maps, downloads and pins on any page."""
