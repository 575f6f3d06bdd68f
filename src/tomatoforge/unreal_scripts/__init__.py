"""What runs inside the Unreal editor, with the standard library alone. Each bundle gets a copy."""
