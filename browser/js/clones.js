// IndexedDB's keys and values as JSON, in the form of Playwright's storageState file. A container is a list that
// starts with its tag, and is numbered from 1 so that a later {ref} can repeat it. `view`, `blob` and `key` are ours.

/** @type {Record<string, any>} */
const TYPED = {
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
};

/** @type {Record<string, unknown>} */
const NAMED = { undefined: undefined, null: null, NaN: NaN, Infinity: Infinity, '-Infinity': -Infinity, '-0': -0 };

/** @param {ArrayBufferView} view */
function toBase64({ buffer, byteOffset, byteLength }) {
  return btoa(Array.from(new Uint8Array(buffer, byteOffset, byteLength), (byte) => String.fromCharCode(byte)).join(''));
}

/** @param {string} text */
function fromBase64(text) {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0)).buffer;
}

/** Thrown for a value that the browser does not let out. */
export class Uncopyable extends Error {}

/** @param {any} value */
async function encodeLeaf(value) {
  if (value instanceof Date) return { d: value.toJSON() };
  if (value instanceof RegExp) return { r: { p: value.source, f: value.flags } };
  if (value instanceof Error) return { e: { n: value.name, m: value.message, s: value.stack } };
  if (value instanceof ArrayBuffer) return { ab: { b: toBase64(new Uint8Array(value)) } };
  if (value instanceof DataView) return { view: toBase64(value) };
  const kind = Object.keys(TYPED).find((name) => value instanceof TYPED[name]);
  if (kind) return { ta: { b: toBase64(value), k: kind } };
  if (value instanceof Blob) {
    const file = value instanceof File ? { name: value.name, lastModified: value.lastModified } : {};
    return { blob: { b: toBase64(new Uint8Array(await value.arrayBuffer())), type: value.type, ...file } };
  }
  // A public-key algorithm's parameters are in its JWK, and only a page in a secure context has CryptoKey.
  if (globalThis.CryptoKey && value instanceof CryptoKey && value.extractable) {
    const { name, hash, namedCurve } = /** @type {any} */ (value.algorithm);
    const jwk = await crypto.subtle.exportKey('jwk', value);
    return { key: { jwk, algorithm: { name, hash, namedCurve }, usages: value.usages } };
  }
  throw new Uncopyable(value.constructor.name);
}

/**
 * @param {any} value
 * @returns {[string, unknown[]] | undefined}
 */
function contents(value) {
  if (Array.isArray(value)) return ['a', value];
  if (value instanceof Set) return ['s', [...value]];
  if (value instanceof Map) return ['m', [...value].flat()];
  return Object.getPrototypeOf(value) === Object.prototype ? ['o', Object.entries(value).flat()] : undefined;
}

/**
 * @param {any} value
 * @param {Map<unknown, number>} numbers
 * @returns {Promise<unknown>}
 */
export async function encode(value, numbers = new Map()) {
  const named = Object.keys(NAMED).find((name) => Object.is(NAMED[name], value));
  if (named) return { v: named };
  if (typeof value === 'bigint') return { bi: String(value) };
  if (typeof value !== 'object') return value;
  if (numbers.has(value)) return { ref: numbers.get(value) };
  const [tag, items] = contents(value) ?? [];
  if (!items) return encodeLeaf(value);
  numbers.set(value, numbers.size + 1);
  /** @type {unknown[]} */
  const list = [tag];
  for (const item of items) list.push(await encode(item, numbers));
  return list;
}

/**
 * Whether JSON alone would give the value back.
 * @param {any} value
 * @returns {boolean}
 */
export function isPlain(value, seen = new Set()) {
  if (value === null || typeof value === 'string' || typeof value === 'boolean') return true;
  if (typeof value !== 'object') return Number.isFinite(value) && !Object.is(value, -0);
  if (seen.has(value)) return false;
  seen.add(value);
  const [tag, items] = contents(value) ?? [];
  return (tag === 'a' || tag === 'o') && Array.from(items ?? []).every((item) => isPlain(item, seen));
}

/** @param {any} json */
function decodeLeaf(json) {
  if ('v' in json) return NAMED[json.v];
  if ('d' in json) return new Date(json.d ?? NaN);
  if ('bi' in json) return BigInt(json.bi);
  if ('r' in json) return new RegExp(json.r.p, json.r.f);
  if ('e' in json) return Object.assign(new Error(json.e.m), { name: json.e.n, stack: json.e.s });
  if ('ab' in json) return fromBase64(json.ab.b);
  if ('ta' in json) return new TYPED[json.ta.k](fromBase64(json.ta.b));
  if ('view' in json) return new DataView(fromBase64(json.view));
  if ('key' in json) return crypto.subtle.importKey('jwk', json.key.jwk, json.key.algorithm, true, json.key.usages);
  if (!('blob' in json)) throw new Error('the state holds an IndexedDB value of an unknown kind');
  const { b, name, ...options } = json.blob;
  return name === undefined ? new Blob([fromBase64(b)], options) : new File([fromBase64(b)], name, options);
}

/**
 * Earlier releases of Playwright write containers as objects.
 * @param {any} json
 * @returns {any[] | undefined}
 */
function asList(json) {
  if (Array.isArray(json)) return json;
  if ('a' in json) return ['a', ...json.a];
  return 'o' in json ? ['o', ...json.o.flatMap((/** @type {any} */ { k, v }) => [k, v])] : undefined;
}

/**
 * @param {any} json
 * @param {unknown[]} numbered
 * @returns {Promise<any>}
 */
export async function decode(json, numbered = []) {
  if (json === null || typeof json !== 'object') return json;
  if ('ref' in json) return numbered[json.ref - 1];
  const [tag, ...list] = asList(json) ?? [];
  if (!tag) return decodeLeaf(json);
  /** @type {any} */
  const value = tag === 'a' ? [] : tag === 's' ? new Set() : tag === 'm' ? new Map() : {};
  numbered.push(value);
  for (let at = 0; at < list.length; at++) {
    const item = await decode(list[at], numbered);
    if (tag === 'a') value.push(item);
    else if (tag === 's') value.add(item);
    else if (tag === 'm') value.set(item, await decode(list[++at], numbered));
    else Object.defineProperty(value, item, { value: await decode(list[++at], numbered), enumerable: true });
  }
  return value;
}
