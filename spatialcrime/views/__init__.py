"""The View, and the layers, charts, tables and wording that analyses share."""
