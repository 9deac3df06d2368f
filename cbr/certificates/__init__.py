"""Writing certificates, and opening them."""
