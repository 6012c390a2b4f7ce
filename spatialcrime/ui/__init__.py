"""The only part that imports Streamlit: controls, caching and background jobs."""
