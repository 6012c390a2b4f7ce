"""Running requests for pages: at once or in worker processes."""
