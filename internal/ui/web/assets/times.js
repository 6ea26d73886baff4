// Keeps ages and the time left of a soak current. They read as the function distance of pages.go writes them.

function distance(seconds) {
  const [minute, hour, day] = [60, 3600, 86400];
  if (seconds < 2 * minute) return `${Math.floor(seconds)}s`;
  if (seconds < 2 * hour) return `${Math.floor(seconds / minute)}m`;
  if (seconds < 2 * day) return `${Math.floor(seconds / hour)}h`;
  return `${Math.floor(seconds / day)}d`;
}

export function keepTimesCurrent() {
  setInterval(() => {
    for (const time of document.querySelectorAll('time')) {
      const ahead = (Date.parse(time.dateTime) - Date.now()) / 1000;
      const text = distance(Math.max(0, 'until' in time.dataset ? ahead : -ahead));
      if (time.textContent !== text) time.textContent = text;
    }
  }, 1000);
}
