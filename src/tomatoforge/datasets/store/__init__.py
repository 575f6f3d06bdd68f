"""Our own format: Parquet shards with a manifest, a card and a contact sheet."""
