import { readFileSync } from 'node:fs';
import { assetPath } from './assets.js';

/** This package's own manifest. */
export const ownPackage: { name: string; version: string; description: string } = JSON.parse(
  readFileSync(assetPath('package.json'), 'utf8'),
);
