// Reads and writes what an origin has stored, in the form of Playwright's storageState file.

import { Uncopyable, decode, encode, isPlain } from './clones.js';

/**
 * @typedef {{ name: string, value: string }} Item
 * @typedef {{ keyPath?: string, keyPathArray?: string[] }} Keyed
 * @typedef {Keyed & { name: string, unique: boolean, multiEntry: boolean }} Index
 * @typedef {Keyed & { name: string, autoIncrement: boolean, indexes: Index[], records: any[] }} Store
 * @typedef {{ name: string, version: number, stores: Store[] }} Database
 */

/** @param {Storage} storage */
export function readItems(storage) {
  const names = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? '');
  return names.sort().map((name) => ({ name, value: storage.getItem(name) }));
}

/**
 * @param {Storage} storage
 * @param {Item[]} items
 */
export function writeItems(storage, items) {
  storage.clear();
  for (const { name, value } of items) storage.setItem(name, value);
}

/**
 * @template T
 * @param {IDBRequest<T>} request
 * @returns {Promise<T>}
 */
function answer(request) {
  return new Promise((resolve, reject) => {
    request.addEventListener('success', () => resolve(request.result));
    request.addEventListener('error', () => reject(new Error(`IndexedDB: ${request.error?.message}`)));
  });
}

/** @param {IDBObjectStore | IDBIndex} keyed */
function keyPathOf({ keyPath }) {
  return Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath: keyPath ?? undefined };
}

/**
 * @param {string} field
 * @param {unknown} value
 */
async function written(field, value) {
  return isPlain(value) ? { [field]: value } : { [`${field}Encoded`]: await encode(value) };
}

/**
 * @param {IDBObjectStore} store
 * @param {Set<string>} leftOut
 */
async function readStore(store, leftOut) {
  const indexes = Array.from(store.indexNames, (name) => {
    const index = store.index(name);
    return { name, ...keyPathOf(index), unique: index.unique, multiEntry: index.multiEntry };
  });
  const [keys, values] = await Promise.all([answer(store.getAllKeys()), answer(store.getAll())]);
  const records = [];
  for (const [at, value] of values.entries()) {
    try {
      const key = store.keyPath === null ? await written('key', keys[at]) : {};
      records.push({ ...key, ...(await written('value', value)) });
    } catch (error) {
      if (!(error instanceof Uncopyable)) throw error;
      leftOut.add(`IndexedDB records of ${origin} that hold a ${error.message}`);
    }
  }
  return { name: store.name, autoIncrement: store.autoIncrement, ...keyPathOf(store), indexes, records };
}

/**
 * @param {string} name
 * @param {Set<string>} leftOut
 */
async function readDatabase(name, leftOut) {
  const database = await answer(indexedDB.open(name));
  try {
    const names = [...database.objectStoreNames];
    // One transaction, so that the stores agree with each other.
    const transaction = names.length ? database.transaction(names) : undefined;
    const stores = transaction ? names.map((store) => readStore(transaction.objectStore(store), leftOut)) : [];
    return { name, version: database.version, stores: await Promise.all(stores) };
  } finally {
    database.close();
  }
}

export async function readOrigin() {
  /** @type {Set<string>} */
  const leftOut = new Set();
  const databases = (await indexedDB.databases()).map(({ name }) => readDatabase(name ?? '', leftOut));
  return [{ origin, localStorage: readItems(localStorage), indexedDB: await Promise.all(databases) }, [...leftOut]];
}

/**
 * @param {any} record
 * @param {string} field
 */
function given(record, field) {
  return field in record ? record[field] : decode(record[`${field}Encoded`]);
}

/** @param {Database} database */
async function writeDatabase({ name, version, stores }) {
  // Decoded first: a transaction ends as soon as it has to wait for anything else.
  const decoded = (/** @type {any} */ record) => Promise.all([given(record, 'value'), given(record, 'key')]);
  const records = await Promise.all(stores.map((store) => Promise.all(store.records.map(decoded))));
  const request = indexedDB.open(name, version);
  request.addEventListener('upgradeneeded', () => {
    for (const [at, { name: storeName, autoIncrement, keyPath, keyPathArray, indexes }] of stores.entries()) {
      const store = request.result.createObjectStore(storeName, { autoIncrement, keyPath: keyPathArray ?? keyPath });
      for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? '', index);
      for (const [value, key] of records[at]) store.put(value, key);
    }
  });
  (await answer(request)).close();
}

/**
 * The origin has no databases when this is called.
 * @param {{ localStorage: Item[], indexedDB?: Database[] }} stored
 */
export async function writeOrigin(stored) {
  writeItems(localStorage, stored.localStorage);
  await Promise.all((stored.indexedDB ?? []).map(writeDatabase));
}
