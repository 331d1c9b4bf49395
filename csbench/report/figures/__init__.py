"""Figures. Call their makers within `sheet.house_style`."""
