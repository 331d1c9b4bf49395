"""What every layer uses: value types, validation, linear algebra and safe writes."""
