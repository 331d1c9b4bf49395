"""The command line: arguments in; text and exit statuses out."""
