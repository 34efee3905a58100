// The WebSocket, as calls that return promises. The page asks for each frame, so a slow one is simply sent fewer.

const waiting = new Map();
let count = 0;
let opening;
let wasLost = false;
const reconnected = [];

/** Call this when the server is back after a restart, since it has forgotten what this page had open. */
export const onReconnect = (listener) => reconnected.push(listener);

function connect() {
  return new Promise((resolve, reject) => {
    const socket = new WebSocket(`ws://${location.host}/socket`);
    socket.onopen = () => {
      resolve(socket);
      if (wasLost) for (const listener of reconnected) listener();
      wasLost = false;
    };
    socket.onmessage = ({ data }) => {
      const { id, result, error, question } = JSON.parse(data);
      const call = waiting.get(id);
      waiting.delete(id);
      error === undefined ? call.resolve(result) : call.reject(Object.assign(new Error(error), { question }));
    };
    socket.onclose = () => {
      const lost = new Error("The console's server has stopped. Start it again and open the address that it prints; your work is saved.");
      for (const call of [{ reject }, ...waiting.values()]) call.reject(lost);
      waiting.clear();
      [opening, wasLost] = [undefined, true];
    };
  });
}

/** Ask the server. If it has a question in return, a no ends the matter, with nothing changed. */
export async function ask(name, values = {}) {
  try {
    return await send(name, values);
  } catch (error) {
    if (!error.question) throw error;
    return confirm(error.message) ? send(name, { ...values, confirmed: true }) : "Nothing was changed.";
  }
}

async function send(name, values) {
  const socket = await (opening ??= connect());
  return new Promise((resolve, reject) => {
    waiting.set(++count, { resolve, reject });
    socket.send(JSON.stringify({ id: count, name, arguments: values }));
  });
}
