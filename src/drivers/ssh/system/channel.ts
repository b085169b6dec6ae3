/** One channel of SSH's connection protocol (RFC 4254). */
import { Duplex, Readable } from 'node:stream';
import { type Channel, exitCodeForSignal } from '../client.ts';
import type { Field, FieldReader } from './wire.ts';

export const MESSAGE = {
  open: 90,
  opened: 91,
  notOpened: 92,
  windowAdjust: 93,
  data: 94,
  extendedData: 95,
  eof: 96,
  close: 97,
  request: 98,
  success: 99,
  failure: 100,
};

/** The most unread data that sshd may send, and the largest packet. Both are OpenSSH's own values. */
export const WINDOW_BYTES = 2 * 2 ** 20;
export const PACKET_BYTES = 32 * 1024;

export type Send = (type: number, ...fields: Field[]) => void;

/** sshd's end of the channel. */
export interface Peer {
  id: number;
  windowBytes: number;
  packetBytes: number;
}

export class MasterChannel extends Duplex implements Channel {
  readonly stderr: Readable = new Readable({
    highWaterMark: WINDOW_BYTES,
    read: () => this.#onRead(this.stderr),
  });
  #onClose: (exitCode: number | undefined) => void = () => undefined;
  readonly exitCode = new Promise<number | undefined>((resolve) => (this.#onClose = resolve));
  #status: number | undefined;
  #onReply: ((isSuccess: boolean) => void) | undefined;
  /** How many more bytes sshd may send. */
  #windowBytes = WINDOW_BYTES;
  readonly #full = new Set<Readable>();
  #unsent: { bytes: Buffer; done: () => void } | undefined;
  #isClosing = false;
  #hasEnded = false;

  constructor(
    private readonly peer: Peer,
    private readonly sendToSshd: Send,
  ) {
    super({ readableHighWaterMark: WINDOW_BYTES });
  }

  /** Sends a channel request, and resolves to whether sshd accepted it. */
  request(name: string, ...fields: Field[]): Promise<boolean> {
    this.#send(MESSAGE.request, name, true, ...fields);
    return new Promise((resolve) => (this.#onReply = resolve));
  }

  close(): void {
    this.#send(MESSAGE.close);
    this.#isClosing = true;
  }

  receive(type: number, fields: FieldReader): void {
    switch (type) {
      case MESSAGE.data:
        this.#deliver(this, fields.bytes());
        break;
      case MESSAGE.extendedData:
        fields.number();
        this.#deliver(this.stderr, fields.bytes());
        break;
      case MESSAGE.windowAdjust:
        this.peer.windowBytes += fields.number();
        this.#flush();
        break;
      case MESSAGE.request:
        this.#answer(fields);
        break;
      case MESSAGE.success:
      case MESSAGE.failure:
        this.#onReply?.(type === MESSAGE.success);
        break;
      case MESSAGE.eof:
        this.#endOutput();
        break;
      case MESSAGE.close:
        this.close();
        this.#endOutput();
        this.#onReply?.(false);
        this.#onClose(this.#status);
    }
  }

  override _read(): void {
    this.#onRead(this);
  }

  /** A write to a closed channel never finishes, since failing it would destroy the stream and its unread output. */
  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.#unsent = { bytes, done };
    this.#flush();
  }

  override _final(done: () => void): void {
    this.#send(MESSAGE.eof);
    done();
  }

  #flush(): void {
    const { peer } = this;
    const unsent = this.#unsent;
    if (!unsent || this.#isClosing) return;
    while (unsent.bytes.length > 0) {
      const length = Math.min(unsent.bytes.length, peer.windowBytes, peer.packetBytes, PACKET_BYTES);
      if (length === 0) return;
      this.#send(MESSAGE.data, unsent.bytes.subarray(0, length));
      unsent.bytes = unsent.bytes.subarray(length);
      peer.windowBytes -= length;
    }
    this.#unsent = undefined;
    unsent.done();
  }

  #deliver(stream: Readable, bytes: Buffer): void {
    this.#windowBytes -= bytes.length;
    if (this.#windowBytes < 0) throw new RangeError('sshd sent more than the window allows');
    if (this.#hasEnded || bytes.length === 0) return;
    if (!stream.push(bytes)) this.#full.add(stream);
    this.#widenWindow();
  }

  #onRead(stream: Readable): void {
    this.#full.delete(stream);
    this.#widenWindow();
  }

  #widenWindow(): void {
    if (this.#full.size > 0 || this.#windowBytes > WINDOW_BYTES / 2) return;
    this.#send(MESSAGE.windowAdjust, WINDOW_BYTES - this.#windowBytes);
    this.#windowBytes = WINDOW_BYTES;
  }

  #answer(fields: FieldReader): void {
    const name = fields.text();
    // sshd's keepalives come as requests, and any reply satisfies them.
    if (fields.byte() !== 0) this.#send(MESSAGE.failure);
    if (name === 'exit-status') this.#status = fields.number();
    if (name === 'exit-signal') this.#status = exitCodeForSignal(`SIG${fields.text()}`);
  }

  #endOutput(): void {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.push(null);
    this.stderr.push(null);
  }

  /** Sends nothing after the close, since sshd may reuse a closed channel's number. */
  #send(type: number, ...fields: Field[]): void {
    if (!this.#isClosing) this.sendToSshd(type, this.peer.id, ...fields);
  }
}
