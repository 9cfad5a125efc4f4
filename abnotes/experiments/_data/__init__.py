"""From a file, a dataframe or ready totals to each arm's moments. There are no statistics here."""
