"""What runs inside the Unreal editor."""
