/**
 * Opens channels through the control socket of an ssh master, in the proxy mode of OpenSSH's PROTOCOL.mux.
 * One ssh for each command would give status 255 for a cut link too, and no reason for a refused forwarding.
 */
import type { Duplex } from 'node:stream';
import { messageOf } from '../../../domain/errors.ts';
import type { Endpoint } from '../../shell.ts';
import type { Channel, Channels, Program } from '../client.ts';
import { MasterChannel, MESSAGE, PACKET_BYTES, type Send, WINDOW_BYTES } from './channel.ts';
import { encode, type Field, FieldReader } from './wire.ts';

const HELLO = 1;
const VERSION = 4;
const ASK_FOR_PROXY = 0x1000000f;
const PROXY_GRANTED = 0x8000000f;

interface Opening {
  resolve(channel: MasterChannel): void;
  reject(error: Error): void;
}

export class Control implements Channels {
  readonly #openings = new Map<number, Opening>();
  readonly #channels = new Map<number, MasterChannel>();
  #nextId = 0;
  #unread: Buffer = Buffer.alloc(0);
  #onGranted: (() => void) | undefined;

  /** Never settles if the master does not agree, and calls `onFault` instead. */
  static over(socket: Duplex, onFault: (cause: string) => void): Promise<Control> {
    const control = new Control(socket);
    socket.on('data', (chunk: Buffer) => {
      try {
        control.#read(chunk);
      } catch (error) {
        onFault(messageOf(error));
      }
    });
    socket.write(encode([encode([HELLO, VERSION]), encode([ASK_FOR_PROXY, 0])]));
    return new Promise((resolve) => (control.#onGranted = () => resolve(control)));
  }

  private constructor(private readonly socket: Duplex) {}

  async exec(line: string): Promise<Program> {
    const channel = await this.#open('session');
    if (await channel.request('exec', line))
      return { channel, stderr: channel.stderr, exitCode: channel.exitCode };
    channel.close();
    throw new Error('sshd did not start the command');
  }

  connect(endpoint: Endpoint): Promise<Channel> {
    return 'socket' in endpoint
      ? this.#open('direct-streamlocal@openssh.com', endpoint.socket, '', 0)
      : this.#open('direct-tcpip', endpoint.host, endpoint.port, '127.0.0.1', 0);
  }

  #open(kind: string, ...fields: Field[]): Promise<MasterChannel> {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      this.#send(MESSAGE.open, kind, id, WINDOW_BYTES, PACKET_BYTES, ...fields);
      this.#openings.set(id, { resolve, reject });
    });
  }

  /** The zero is the length of the padding. */
  readonly #send: Send = (type, ...fields) => {
    this.socket.write(encode([Buffer.concat([Buffer.of(0, type), encode(fields)])]));
  };

  #read(chunk: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    while (this.#unread.length >= 4) {
      const end = 4 + this.#unread.readUInt32BE();
      if (this.#unread.length < end) return;
      const fields = new FieldReader(this.#unread.subarray(4, end));
      this.#unread = this.#unread.subarray(end);
      if (this.#onGranted) this.#hearMaster(fields);
      else this.#hearSshd(fields);
    }
  }

  #hearMaster(fields: FieldReader): void {
    const type = fields.number();
    if (type === HELLO) return;
    if (type !== PROXY_GRANTED)
      throw new Error('ssh refused to share its connection, which takes OpenSSH 7.4');
    this.#onGranted?.();
    this.#onGranted = undefined;
  }

  #hearSshd(fields: FieldReader): void {
    fields.byte();
    const type = fields.byte();
    const id = fields.number();
    const opening = this.#openings.get(id);
    if (opening && type === MESSAGE.opened) {
      const peer = { id: fields.number(), windowBytes: fields.number(), packetBytes: fields.number() };
      const channel = new MasterChannel(peer, this.#send);
      this.#openings.delete(id);
      this.#channels.set(id, channel);
      opening.resolve(channel);
    } else if (opening && type === MESSAGE.notOpened) {
      const reason = fields.number();
      this.#openings.delete(id);
      opening.reject(Object.assign(new Error(fields.text()), { reason }));
    } else {
      this.#channels.get(id)?.receive(type, fields);
      if (type === MESSAGE.close) this.#channels.delete(id);
    }
  }
}
