package com.acme;

@interface Service {}
