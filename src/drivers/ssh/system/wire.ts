/** SSH's types of data (RFC 4251), as far as a master's control socket needs them. */

/** A number is encoded in 32 bits. A string or a buffer is prefixed with its length. */
export type Field = number | boolean | string | Buffer;

export function encode(fields: readonly Field[]): Buffer {
  return Buffer.concat(
    fields.flatMap((field) => {
      if (typeof field === 'boolean') return Buffer.of(Number(field));
      if (typeof field === 'number') return uint32(field);
      const bytes = typeof field === 'string' ? Buffer.from(field) : field;
      return [uint32(bytes.length), bytes];
    }),
  );
}

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** Throws a RangeError at a field that is cut short. */
export class FieldReader {
  #at = 0;

  constructor(private readonly packet: Buffer) {}

  byte(): number {
    return this.#take(1).readUInt8();
  }

  number(): number {
    return this.#take(4).readUInt32BE();
  }

  bytes(): Buffer {
    return this.#take(this.number());
  }

  text(): string {
    return this.bytes().toString();
  }

  #take(length: number): Buffer {
    if (this.#at + length > this.packet.length) throw new RangeError('a packet is cut short');
    this.#at += length;
    return this.packet.subarray(this.#at - length, this.#at);
  }
}
