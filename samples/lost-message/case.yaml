title: A message that never arrived
story: |
  Wanted: A server sends patches to mark the passport as packed in a browser.

  Happened: The browser marks the charger as packed instead.

  Why: The patch that removed the umbrella was lost, so index 1 is another item.
capture: run.sse
