"""Glasshouses and plastic tunnels, with their fittings and clutter."""
