"""The store, and users' own tables. Only this package imports SQLAlchemy, and it loads on first use."""
