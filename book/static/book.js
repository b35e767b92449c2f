// Let the keyboard scroll a formula that is wider than the page.
addEventListener("load", async () => {
  await globalThis.MathJax?.startup?.promise;
  for (const box of document.querySelectorAll("div.math")) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
  }
});

// The theme's icons are all in place by then. Their script would search each redrawn figure for more.
addEventListener("load", () => globalThis.FontAwesome?.dom.unwatch());
