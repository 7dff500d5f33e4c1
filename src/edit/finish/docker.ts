// A Dockerfile is only reported: which image and which layers it should have is its author's choice.
import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { Report } from '../report.js';
import { formsOf } from './published-files.js';
import { PACKAGING } from './rules.js';
import { OLDEST_NODE } from './runtimes.js';
import type { Shipment } from './shipment.js';

const DOCKERFILE = /(?:^|[/.])(?:Docker|Container)file(?:[.-](?!md$|dockerignore$)[\w.-]+)?$/i;
const NODE_VERSION =
  /^[ \t]*(?:FROM\s.*?\bnode(?:js)?[:-]?|ARG\s+NODE_(?:VERSION|MAJOR)=["']?v?|RUN\s.*\/setup_)(\d+)/gim;

export function checkDockerfiles(shipment: Shipment): Report[] {
  const { tree } = shipment.start;
  const paths = tree.workspace.files.filter(
    (path) => DOCKERFILE.test(path) && shipment.folders.includes(tree.packageOf(path).folder),
  );
  return paths.flatMap((path) => {
    const text = tree.text(path) ?? '';
    const old = [...text.matchAll(NODE_VERSION)].filter((match) => shipment.gainsSdk2 && +match[1]! < OLDEST_NODE);
    return [
      ...old.map((match) => PACKAGING.in({ path, start: match.index }, 'oldNode', match[1]!)),
      ...checkCopies(shipment, path, text),
    ];
  });
}

function checkCopies(shipment: Shipment, path: string, text: string): Report[] {
  const copies = [...text.matchAll(/^[ \t]*(?:COPY|ADD)\s((?:.*\\\r?\n)*.*)/gim)].map((match) => {
    const words = match[1]!.split(/[\s\\[\]",]+/).filter((word) => word && !word.startsWith('--'));
    const isFromStage = match[1]!.includes('--from');
    const sources = words.slice(0, -1).map((word) => posix.normalize(word).replace(/^\/|\/$/g, '') || '.');
    return {
      start: match.index,
      isFromStage,
      takes: (file: string) => sources.some((each) => takes(each, file, isFromStage)),
    };
  });
  // The build's context is the Dockerfile's own folder, or that of the package or the project.
  const contexts = [posix.dirname(path), shipment.home.folder, '.'];
  return formsOf(shipment).flatMap(({ importers, modules }) => {
    const copiesAny = (copy: (typeof copies)[number], files: string[]): boolean =>
      files.some((file) => contexts.some((context) => copy.takes(posix.relative(context, file))));
    const partial = copies.find(
      (copy) =>
        copiesAny(copy, importers) &&
        !copies.some((other) => other.isFromStage === copy.isFromStage && copiesAny(other, modules)),
    );
    return partial && modules[0]
      ? [PACKAGING.in({ path, start: partial.start }, 'notCopied', posix.dirname(modules[0]))]
      : [];
  });
}

/** A path in an earlier stage starts with that stage's working folder, which may be any. */
function takes(source: string, file: string, isFromStage: boolean): boolean {
  const steps = source.split('/');
  const patterns = isFromStage ? steps.map((_, index) => steps.slice(index).join('/')) : [source];
  return patterns.some((each) => each === '.' || picomatch.isMatch(file, [each, `${each}/**`], { dot: true }));
}
