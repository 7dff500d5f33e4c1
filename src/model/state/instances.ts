// Where a class is instantiated.
import { fillsSingleton } from '../../analysis/effects/lazy.js';
import { isAssignment, outermost } from '../../analysis/syntax/syntax.js';
import type { ts } from '../../analysis/syntax/typescript.js';
import { effectsOf } from '../effects.js';
import type { Model } from '../model.js';

/** `instance ??= new Logger()`, into a static field or a variable of the module. It runs once, whoever calls it. */
export function isSingleton(model: Model, maker: ts.NewExpression): boolean {
  return isAssignment(outermost(maker).parent) && fillsSingleton(effectsOf(model), maker);
}
