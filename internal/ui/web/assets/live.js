// Follows the server's stream of changes.
//
// A browser opens only six connections to a server without HTTP/2. So the tab that holds a lock reads
// the stream, and passes each message on to the other tabs. When it closes, another takes over.

const reconnectAfter = 2000;
// The server writes something every 15 seconds.
const longestSilence = 40000;

// followChanges calls listener with {event, trouble}. The trouble is '', 'lost' or 'signed-out', and
// the event is a changeEvent of changes.go, or missing while there is trouble.
export function followChanges(listener) {
  const channel = new BroadcastChannel('changes');
  let latest = null;
  channel.onmessage = ({data}) => {
    if (data !== 'hello') {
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
  navigator.locks.request('changes', async () => {
    for (;;) {
      const trouble = await readStream((event) => publish({event, trouble: ''})).catch(() => 'lost');
      if (trouble) publish({trouble});
      await new Promise((resolve) => setTimeout(resolve, trouble ? reconnectAfter : reconnectAfter / 4));
    }
  });
}

// readStream returns the trouble that has ended the stream, or '' if the server has.
async function readStream(onEvent) {
  const silence = new AbortController();
  let timer;
  const expectMore = () => {
    clearTimeout(timer);
    timer = setTimeout(() => silence.abort(), longestSilence);
  };
  expectMore();
  const response = await fetch('/changes', {mode: 'same-origin', signal: silence.signal});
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
