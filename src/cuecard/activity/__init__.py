"""Records what hooks report: sessions, trails and deliveries. All of it expires."""
