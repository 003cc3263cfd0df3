"""The REST API's types. The hub serves the very classes that `lowtide.client` returns."""
