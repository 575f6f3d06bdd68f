"""What every stage shares: class tables, settings, seeds, errors, safe writing and pages."""
