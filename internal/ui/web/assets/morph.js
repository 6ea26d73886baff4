// Makes the page equal to a newer rendering of it, with as few changes as possible, so that the
// reader keeps the scroll position, the focus, the selected text and what they have typed or opened.

export function morph(element, fresh) {
  const tops = visibleRows().map((row) => [row, row.getBoundingClientRect().top]);
  morphElement(element, fresh);
  // Scroll along with most of the rows that were in view. A single one may have jumped far away.
  const shifts = tops.filter(([row]) => row.isConnected).map(([row, top]) => row.getBoundingClientRect().top - top);
  scrollBy(0, shifts.sort((a, b) => a - b)[Math.floor(shifts.length / 2)] ?? 0);
}

// visibleRows is empty at the top of the page, where a reader wants to see what comes in.
function visibleRows() {
  if (scrollY === 0) return [];
  return [...document.querySelectorAll('main :is(tr, li, article, section)[id]')].filter((row) => {
    const {top, bottom} = row.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
}

// isKept is true for a plan that has been shown, and for the notice of an action. The server's page does not replace those.
function isKept(node) {
  return node instanceof Element && node.matches('[data-shown], #notice');
}

function morphElement(element, fresh) {
  if (isKept(element) || element.isEqualNode(fresh)) return;
  for (const name of new Set([...element.getAttributeNames(), ...fresh.getAttributeNames()])) {
    if (name === 'open') continue;
    const value = fresh.getAttribute(name);
    if (value === null) {
      element.removeAttribute(name);
    } else if (value !== element.getAttribute(name)) {
      element.setAttribute(name, value);
    }
  }
  arrange(element, matchChildren(element, fresh));
}

// matchChildren returns the nodes that the element is to have. A child with an id stays the same node
// wherever it moves to, and the others are used again in their order.
function matchChildren(element, fresh) {
  const keyOf = (node) => `${node.nodeName} ${node.getAttribute?.('id') ?? ''}`;
  const unused = Map.groupBy(element.childNodes, keyOf);
  const wanted = [...fresh.childNodes].map((node) => {
    const old = unused.get(keyOf(node))?.shift();
    if (old instanceof Element) {
      morphElement(old, node);
    } else if (old && old.data !== node.data) {
      old.data = node.data;
    }
    return old ?? node;
  });
  [...element.childNodes].forEach((node, place) => {
    if (isKept(node) && !wanted.includes(node)) wanted.splice(place, 0, node);
  });
  return wanted;
}

// arrange never moves the child that has the focus or the selection, since it would lose them. It moves the others around it.
function arrange(element, wanted) {
  const staying = new Set(wanted);
  for (const node of [...element.childNodes]) {
    if (!staying.has(node)) node.remove();
  }
  const {anchorNode, focusNode} = getSelection();
  const isHeld = (node) => [document.activeElement, anchorNode, focusNode].some((held) => node.contains(held));
  let next = element.firstChild;
  for (const node of wanted) {
    // Step over a child that has moved down. It is put back when its turn comes.
    while (next && next !== node && node.parentNode === element && !isHeld(next) && (isHeld(node) || next.nextSibling === node)) {
      const passed = next;
      next = next.nextSibling;
      passed.remove();
    }
    if (next === node) {
      next = next.nextSibling;
    } else {
      element.insertBefore(node, next);
    }
  }
}
