"""Files and feeds -> City."""
