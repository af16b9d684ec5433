"""What hooks leave behind: sessions, trails and deliveries. All of it expires."""
