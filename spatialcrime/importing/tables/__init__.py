"""Any table, and the numbers, dates and ids in it."""
