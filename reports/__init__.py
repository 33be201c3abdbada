"""Charts and one HTML page from the JSON files of contend. It knows nothing but those files."""
