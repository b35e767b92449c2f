// The theme's icons are all in place by then. Their script would search each redrawn figure for more.
addEventListener("load", () => globalThis.FontAwesome?.dom.unwatch());
