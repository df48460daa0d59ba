"""The web pages over a store.

Start at `server`, which has the routes. Each of `pages/` reads what it shows, and `render` puts
that into `templates/`.
"""
