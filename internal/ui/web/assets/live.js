// Follows the server's stream of changes.
//
// A browser opens only six connections to a server without HTTP/2. So the tab that holds a lock reads
// the stream, and passes each message on to the other tabs. When it closes, another takes over. Only
// the tabs of one session share a lock and a channel.

const reconnectAfter = 2000;
// The server writes something every 15 seconds.
const longestSilence = 40000;

// followChanges calls listener with {event, trouble}. The trouble is '', 'lost' or 'signed-out', and
// the event is a changeEvent of changes.go, or missing while there is trouble.
export function followChanges(session, listener) {
  const channel = new BroadcastChannel(session);
  let latest = null;
  let stream = null;
  document.querySelector('.account').addEventListener('submit', () => channel.postMessage('signing out'));
  channel.onmessage = ({data}) => {
    if (data === 'signing out') {
      // The next attempt to connect finds the session ended.
      stream?.abort();
    } else if (data !== 'hello') {
      listener(data);
    } else if (latest) {
      channel.postMessage(latest);
    }
  };
  channel.postMessage('hello');

  const publish = (message) => {
    latest = message;
    channel.postMessage(message);
    listener(message);
  };
  navigator.locks.request(session, async () => {
    for (;;) {
      stream = new AbortController();
      const trouble = await readStream(session, stream, (event) => publish({event, trouble: ''})).catch(() => 'lost');
      if (trouble) publish({trouble});
      await new Promise((resolve) => setTimeout(resolve, trouble ? reconnectAfter : reconnectAfter / 4));
    }
  });
}

// readStream returns the trouble that has ended the stream, or '' if the server has.
async function readStream(session, stream, onEvent) {
  let timer;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => stream.abort(), longestSilence);
  };
  expectMore();
  const response = await fetch(`/changes?session=${session}`, {mode: 'same-origin', signal: stream.signal});
  if (!response.ok) return response.status === 401 ? 'signed-out' : 'lost';

  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; ; expectMore()) {
    const {value, done} = await reader.read();
    if (done) return '';
    const lines = (rest + value).split('\n');
    rest = lines.pop();
    for (const line of lines.filter((each) => each.startsWith('data: '))) {
      onEvent(JSON.parse(line.slice('data: '.length)));
    }
  }
}
