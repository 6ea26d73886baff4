// The pages work without this script. It keeps them current, and filters the fleet as you type.
import {followChanges} from './live.js';
import {loadPlans, markOutdatedPlans, removePlansOf} from './plans.js';
import {morph} from './morph.js';
import {keepTimesCurrent} from './times.js';

const main = document.querySelector('main');

// These pauses, in milliseconds, bound the load that one page can cause.
const pauseAfterRefresh = 500;
const pauseAfterFailure = 3000;

let lastEvent = null;
// streamTrouble and refreshTrouble are '', 'lost' or 'signed-out'.
let streamTrouble = '';
let refreshTrouble = '';
let isDue = false;
let isRefreshing = false;

function showConnection() {
  const trouble = streamTrouble || refreshTrouble || (lastEvent?.interrupted ? 'interrupted' : '');
  for (const notice of document.querySelectorAll('#connection [data-when]')) {
    notice.hidden = notice.dataset.when !== trouble;
  }
}

// refresh loads the page again, and changes only what differs. A hidden tab waits until it is shown.
async function refresh() {
  isDue = true;
  if (isRefreshing) return;
  isRefreshing = true;
  while (isDue && !document.hidden) {
    isDue = false;
    refreshTrouble = await loadAgain();
    isDue ||= refreshTrouble !== '';
    showConnection();
    await new Promise((resolve) => setTimeout(resolve, refreshTrouble ? pauseAfterFailure : pauseAfterRefresh));
  }
  isRefreshing = false;
}

// loadAgain returns the trouble that it has met. A page that is gone or forbidden is shown as such.
async function loadAgain() {
  try {
    const response = await fetch(location.href, {mode: 'same-origin'});
    if (response.status === 401) return 'signed-out';
    const fresh = new DOMParser().parseFromString(await response.text(), 'text/html').querySelector('main');
    if (response.status >= 500 || !fresh) return 'lost';
    if (fresh.dataset.session !== main.dataset.session) return 'signed-out';
    // The page of a HelmRelease that is gone goes on following it, since it may come back.
    fresh.dataset.follows = main.dataset.follows;
    morph(main, fresh);
    loadPlans();
    return '';
  } catch {
    return 'lost';
  }
}

function seeChange(event) {
  lastEvent = event;
  const waiting = document.querySelector('#waiting');
  waiting.textContent = Object.keys(event.plans).length;
  waiting.hidden = waiting.textContent === '0';
  markOutdatedPlans(event.plans);
  removePlansOf(event.gone ?? []);

  const {follows, version} = main.dataset;
  if (!follows || version === event.version) return;
  const isAboutOthers = follows !== 'fleet' && version === event.previous && !event.changed.includes(follows);
  if (isAboutOthers) {
    main.dataset.version = event.version;
  } else {
    refresh();
  }
}

// Typing in the fleet's filter puts it into the URL, so that it can be shared and survives a reload.
document.addEventListener('input', ({target}) => {
  if (target.form?.id !== 'filter') return;
  const query = new URLSearchParams([...new FormData(target.form)].filter(([, value]) => value));
  history.replaceState(null, '', query.size ? `/?${query}` : '/');
  refresh();
});

document.addEventListener('keydown', (event) => {
  const search = document.querySelector('#filter [name=q]');
  if (event.key === '/' && search && !event.target.matches('input, select')) {
    event.preventDefault();
    search.focus();
  }
});

// A link to an object's diff opens that diff.
document.addEventListener('click', ({target}) => {
  const anchor = target.closest('a[href^="#change-"]');
  if (anchor) document.getElementById(anchor.hash.slice(1)).open = true;
});

document.addEventListener('visibilitychange', () => isDue && refresh());

// The notice of an action is for this visit alone, and not for a link that is copied from the address bar.
if (document.querySelector('#notice')) history.replaceState(null, '', location.pathname);

followChanges(main.dataset.session, ({event, trouble}) => {
  streamTrouble = trouble;
  if (event) seeChange(event);
  showConnection();
});
keepTimesCurrent();
loadPlans();
