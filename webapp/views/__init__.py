"""The pages. Each asks kb for one result, and hands it to a template."""
