// Fetches the diff of each waiting plan when it comes into view, and tells when a plan no longer waits.

let waitingPlans = null;
// queue has the server work out one plan at a time, in the order in which they came into view.
let queue = Promise.resolve();
const requested = new WeakSet();

const observer = new IntersectionObserver((entries) => {
  for (const {target: card, isIntersecting} of entries) {
    if (!isIntersecting || requested.has(card)) continue;
    requested.add(card);
    card.querySelector('.working').hidden = false;
    queue = queue.then(() => load(card));
  }
});

export function loadPlans() {
  for (const card of document.querySelectorAll('.plan:not([data-shown])')) {
    card.querySelector('.working').hidden = !requested.has(card);
    observer.observe(card);
  }
}

// load leaves a card as it is if it fails. Its link then leads to a page that says why.
async function load(card) {
  const html = await fetch(`${card.dataset.path}/approve`, {mode: 'same-origin'}).then((response) => response.text()).catch(() => '');
  const shown = new DOMParser().parseFromString(html, 'text/html').querySelector('.plan');
  observer.unobserve(card);
  if (shown) {
    card.replaceWith(shown);
    markOutdatedPlans(waitingPlans);
  } else {
    requested.delete(card);
    card.querySelector('.working').hidden = true;
  }
}

// markOutdatedPlans takes the id of each waiting plan, by the path of its HelmRelease.
export function markOutdatedPlans(plans) {
  waitingPlans = plans;
  for (const card of plans ? document.querySelectorAll('.plan[data-shown][data-followed]') : []) {
    card.querySelector('.outdated').hidden = plans[card.dataset.path] === card.dataset.plan;
  }
}

// removePlansOf takes the paths of HelmReleases that are deleted, or that the user may no longer see.
export function removePlansOf(paths) {
  for (const card of document.querySelectorAll('#plans .plan')) {
    if (paths.includes(card.dataset.path)) card.remove();
  }
}
