import{e as o}from"./chunk-EHTLO26X.js";export{o as imageToTensor};//node-do-not-add-exception-line
