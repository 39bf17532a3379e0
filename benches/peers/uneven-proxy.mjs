// A loopback proxy that holds each request back by up to 300 ms, most by far less: a slow and uneven server.
// uneven-proxy.mjs PORT SITE_PORT, and then `reenact replay BUNDLE --base-url http://127.0.0.1:PORT`.

import { createServer, request } from 'node:http';

const [port, sitePort] = process.argv.slice(2).map(Number);
createServer((from, to) => {
  const { method, url: path, headers } = from;
  const forward = () => {
    const sent = request({ host: '127.0.0.1', port: sitePort, method, path, headers }, (answer) => {
      answer.pipe(to.writeHead(answer.statusCode ?? 502, answer.rawHeaders));
    });
    from.pipe(sent.on('error', () => to.destroy()));
  };
  setTimeout(forward, 300 * Math.random() ** 4);
}).listen(port, '127.0.0.1');
