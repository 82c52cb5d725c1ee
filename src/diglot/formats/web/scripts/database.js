// Persistence in IndexedDB: recordings, and the audio blocks of a capture in progress.
import { showStorageError } from "messages";

function awaitRequest(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function openDatabase() {
  const request = indexedDB.open("diglot", 1);
  request.onupgradeneeded = () => {
    request.result.createObjectStore("recordings", { keyPath: "id" });
    request.result.createObjectStore("blocks");
  };
  return awaitRequest(request);
}

const database = openDatabase();

/** Run `createRequest(store)` in a transaction. Resolve to its result, or to null on failure. */
async function runTransaction(storeName, createRequest) {
  try {
    const transaction = (await database).transaction(storeName, "readwrite");
    const request = createRequest(transaction.objectStore(storeName));
    await new Promise((resolve, reject) => {
      transaction.oncomplete = resolve;
      transaction.onabort = reject;
    });
    return request.result;
  } catch {
    showStorageError(() => runTransaction(storeName, createRequest));
    return null;
  }
}

const getBlockRange = (id) => IDBKeyRange.bound([id, 0], [id, Infinity]);

export const readRecordings = async () =>
  (await runTransaction("recordings", (store) => store.getAll())) ?? [];
export const writeRecording = (recording) =>
  runTransaction("recordings", (store) => store.put(recording));
export const deleteRecording = (id) => runTransaction("recordings", (store) => store.delete(id));
export const readBlocks = async (id) =>
  (await runTransaction("blocks", (store) => store.getAll(getBlockRange(id)))) ?? [];
export const writeBlock = (id, index, block) =>
  runTransaction("blocks", (store) => store.put(block, [id, index]));
export const deleteBlocks = (id) =>
  runTransaction("blocks", (store) => store.delete(getBlockRange(id)));
