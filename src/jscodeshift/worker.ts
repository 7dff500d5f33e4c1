import { parentPort, workerData } from 'node:worker_threads';
import { singleFileOutcomes } from './single-file.js';

parentPort?.postMessage(await singleFileOutcomes(workerData));
