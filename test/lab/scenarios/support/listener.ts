// Stands for a team's health check and chat on the operator's machine: listener.ts PORT FILE
import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const [port, file] = process.argv.slice(2);

createServer(async (request, response) => {
  if (request.method === 'POST') appendFileSync(file, `${await text(request)}\n`);
  response.end();
}).listen(Number(port), '127.0.0.1');
